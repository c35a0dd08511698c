"""The model reader outside the proxy: through Batch files, or by calling a server."""
