"""How each claim comes out in worlds where the truth is known."""
