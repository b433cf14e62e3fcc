import pytest


@pytest.fixture(scope="module")
def running_node():
    """One surface node for a whole file, since it takes seconds to start."""
    from rig import Process, Rig

    with Process.module("surface_node") as process, Rig() as rig:
        process.wait_for("Active")
        rig.process = process
        yield rig
        assert process.interrupt() == 0 and "Traceback" not in process.log and "unexpected" not in process.log


@pytest.fixture
def rig(running_node):
    """That node, with nothing publishing or listening, and with its parameters at their defaults."""
    from rig import wait

    from support_surfaces.core.settings import describe
    from support_surfaces.ros.settings import GROUPS

    start = len(running_node.process.log)
    yield running_node
    print(running_node.process.log[start:])
    running_node.unplug()
    running_node.hang_up()
    assert not running_node.set(
        **{one.name: one.default for group in GROUPS["surface_node"] for one in describe(group)}
    )
    wait(lambda: not running_node.node.count_subscribers("/depth/image"))
