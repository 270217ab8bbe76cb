from tests.model_files.conftest import command, folder

__all__ = ["command", "folder"]
