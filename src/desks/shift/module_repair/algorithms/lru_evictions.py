CAPACITY = 3


def lru_evictions(keys: list[int]) -> list[int]:
    """Request the keys in order from a cache that starts empty and holds up to CAPACITY keys.

    A key that is not cached is added; if the cache is full, the key whose latest request
    is oldest is evicted first. Return the evicted keys in order of eviction.
    """
    cache: list[int] = []
    evicted = []
    for key in keys:
        if key in cache:
            cache.remove(key)
        elif len(cache) >= CAPACITY:
            evicted.append(cache.pop(0))
        cache.append(key)
    return evicted
