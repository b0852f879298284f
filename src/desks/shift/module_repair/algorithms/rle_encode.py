MIN_RUN = 3


def rle_encode(text: str) -> str:
    """Compress text made of lowercase letters, perhaps none.

    Each maximal run of at least MIN_RUN equal letters becomes its length followed by the letter.
    Shorter runs stay as they are.
    """
    encoded = ""
    start = 0
    while start < len(text):
        end = start + 1
        while end < len(text) and text[end] == text[start]:
            end += 1
        run = text[start:end]
        encoded += f"{len(run)}{run[0]}" if len(run) >= MIN_RUN else run
        start = end
    return encoded
