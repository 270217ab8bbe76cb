"""Makes Markdown of TensorFlow's docs."""


def markdown(text: str) -> str:
    return text.strip("\n")
