from support_surfaces.ros.mailbox import Mailbox


def filled(ready, count=5):
    mailbox = Mailbox(ready.__contains__)
    for number in range(count):
        mailbox.put(number, patience=60)
    return mailbox


def test_the_newest_is_taken_and_the_rest_dropped():
    mailbox = filled(range(5))
    assert mailbox.take(60, 0).message == 4 and mailbox.take(60, 0) is None and mailbox.dropped == 4


def test_a_lagging_transform_does_not_starve_it():
    ready = [0, 1, 2]
    mailbox = filled(ready)
    assert mailbox.take(60, 0).message == 2 and mailbox.take(60, 0) is None
    ready.append(3)
    assert mailbox.take(60, 0).message == 3


def test_it_stops_waiting_in_vain_and_waits_again_once_that_pays():
    ready = []
    mailbox = filled(ready, 1)
    assert mailbox.take(0, 0).message == 0
    mailbox.put(1, 60)
    assert mailbox.take(60, 0).message == 1
    ready.append(1)
    mailbox.put(2, 60)
    assert mailbox.take(60, 0) is None
    ready.append(2)
    assert mailbox.take(60, 0).message == 2 and mailbox.dropped == 0


def test_it_holds_a_bounded_number():
    assert filled([], 1000).dropped == 1000 - 64
