MIN_LENGTH = 3


def top_words(text: str, k: int) -> list[str]:
    """Return the k (>= 0) most frequent words, or all if there are fewer, most frequent first.

    Split the text at spaces, lowercase each word and strip any of .,!? from both of its ends.
    Then ignore words shorter than MIN_LENGTH characters. Ties go in alphabetical order.
    """
    counts: dict[str, int] = {}
    for token in text.split():
        word = token.lower().strip(".,!?")
        if len(word) >= MIN_LENGTH:
            counts[word] = counts.get(word, 0) + 1
    return sorted(counts, key=lambda word: (-counts[word], word))[:k]
