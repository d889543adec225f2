"""What any two-player training shares: the loop, its phases, checkpoints and the diagnostics of the game."""
