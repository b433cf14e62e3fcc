"""The options that `predict` has for bags."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("bags")
    group.add_argument("--out-bag", type=Path, metavar="BAG", help="write the node's topics, for RViz or Foxglove")
    group.add_argument("--depth-topic", metavar="TOPIC", help="needed only where there are several depth streams")
    group.add_argument("--color-topic", metavar="TOPIC", default="auto", help="for overlays, with --color-registered")
    group.add_argument("--fixed-frame", metavar="FRAME", help="take up from TF, and write --out-bag in this frame")
    group.add_argument(
        "--frame-axes", choices=("auto", "optical", "body"), default="auto", help="of the frame that stamps the images"
    )


def run(arguments: argparse.Namespace) -> int:
    from support_surfaces.cli.predict_bag_job import predict_bag

    return predict_bag(arguments)
