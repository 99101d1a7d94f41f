"""`tensormill inspect`: how the steps read a folder, and the commands to try next. It guesses nothing itself."""
