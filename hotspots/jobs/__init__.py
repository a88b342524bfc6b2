"""One function a command: read, analyse, write."""
