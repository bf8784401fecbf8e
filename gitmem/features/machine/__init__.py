"""All of this machine's folders: their list, their spare copies, and the way back after a wipe."""
