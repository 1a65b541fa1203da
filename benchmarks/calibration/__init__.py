"""How often each claim is called supported, in worlds where the truth is known."""
