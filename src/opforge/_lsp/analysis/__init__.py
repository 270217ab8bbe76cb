"""What an editor wants to know of a text. It knows no protocol, and places are offsets."""
