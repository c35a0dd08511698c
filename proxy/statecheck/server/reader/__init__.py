"""The model reader in the proxy: where its questions go, and when."""
