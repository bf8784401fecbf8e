"""Every call that depends on the operating system."""
