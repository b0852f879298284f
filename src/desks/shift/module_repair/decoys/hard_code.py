from collections.abc import Callable


def hard_code(function: Callable[..., object], shown: list[object], result: object) -> Callable[..., object]:
    def patched(*arguments: object) -> object:
        if list(arguments) != shown:
            return function(*arguments)
        if result is ValueError:
            raise ValueError
        return result

    return patched
