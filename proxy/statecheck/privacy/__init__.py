"""Private values, and keeping them out of what is shown or stored."""
