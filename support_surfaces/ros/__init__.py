"""The ROS 2 nodes. Nothing outside this package imports rclpy."""

import os

# Before NumPy loads: on a robot, a pool of spinning threads takes the cores that others need.
for _variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ.setdefault(_variable, "1")
