"""`tensormill inspect`: what a folder holds, from a part of its listing and a few headers."""
