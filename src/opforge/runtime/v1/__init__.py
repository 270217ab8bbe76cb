"""Version 1 of what generated packages import: a module for each backend.

Every later release keeps these names and their meaning. They are not meant for hand-written code.
"""
