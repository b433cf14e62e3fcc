"""ROS parameters derived from settings dataclasses."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import InvalidTopicNameException, ParameterException
from rclpy.validate_topic_name import validate_topic_name

from support_surfaces.core.errors import InputError
from support_surfaces.core.settings import Setting, describe

Group = TypeVar("Group")


class Values:
    """One checked instance of each settings class. A change of parameters makes a new one."""

    def __init__(self, groups: Iterable[type], values: Mapping[str, Any]) -> None:
        self.flat = dict(values)
        self._groups = {group: group(**{one.name: values[one.name] for one in describe(group)}) for group in groups}
        for name, value in values.items():
            if name.endswith("_topic") and value:
                try:
                    validate_topic_name(value)
                except InvalidTopicNameException as error:
                    raise InputError(f"{name} must be a topic name, not {value!r}") from error

    def __getitem__(self, group: type[Group]) -> Group:
        return self._groups[group]

    def changed(self, values: Mapping[str, Any]) -> "Values":
        return Values(self._groups, {**self.flat, **values})


def declare(node: Any, groups: Iterable[type], adopt: Callable[[Values], None] | None = None) -> Values:
    """Returns the values at start. `adopt` is given every later change, and refuses one by raising InputError.

    Without it, the parameters are read-only.
    """
    groups, initial = list(groups), {}
    for declared in (one for group in groups for one in describe(group)):
        try:
            descriptor = _descriptor(declared, read_only=adopt is None)
            initial[declared.name] = node.declare_parameter(declared.name, declared.default, descriptor).value
        except ParameterException as error:
            allowed = declared.span or f"of type {type(declared.default).__name__}"
            raise InputError(f"{declared.name} must be {allowed}") from error
    current = Values(groups, initial)
    if adopt is None:
        return current

    def on_change(parameters: list[Any]) -> Any:
        nonlocal current
        try:
            proposed = current.changed({one.name: one.value for one in parameters if one.name in initial})
            adopt(proposed)
        except (InputError, OSError) as error:
            return SetParametersResult(successful=False, reason=str(error))
        current = proposed
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(on_change)
    return current


def _descriptor(declared: Setting, read_only: bool) -> Any:
    # Dynamic typing lets `max_rate:=10` stand for 10.0. The setting itself checks the type.
    descriptor = ParameterDescriptor(
        description=declared.help,
        read_only=read_only,
        additional_constraints=declared.span or ", ".join(declared.choices),
        dynamic_typing=isinstance(declared.default, float),
    )
    if declared.low is not None and declared.high is not None:
        if isinstance(declared.default, float):
            span = FloatingPointRange(from_value=float(declared.low), to_value=float(declared.high))
            descriptor.floating_point_range = [span]
        else:
            descriptor.integer_range = [IntegerRange(from_value=int(declared.low), to_value=int(declared.high))]
    return descriptor
