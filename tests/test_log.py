from byheart import log


def test_logs_are_bounded_and_keep_the_newest(world):
    for number in range(2000):
        log.append(world.locations, "a.log", f"{number} {'x' * 500}")
    assert sum(path.stat().st_size for path in (world.store / "log").iterdir()) < 2.1 * log.MAX_BYTES
    assert log.lines(world.locations, "a.log")[-1].startswith("1999 ")
