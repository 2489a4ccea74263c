"""The file systems that a store can lie on."""
