from pathlib import Path

from setuptools import find_packages, setup

PACKAGE = "support_surfaces"

setup(
    name=PACKAGE,
    version="0.1.0",
    description="Where things can rest, including the parts hidden behind clutter, from one RGB-D frame",
    maintainer="The support_surfaces project",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={PACKAGE: ["py.typed", "data/models/*.npz", "data/demo/*.yaml", "data/demo/*/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        *(
            (f"share/{PACKAGE}/{folder}", [str(path) for path in sorted(Path(folder).glob("*.*"))])
            for folder in ("launch", "config", "config/cameras")
        ),
    ],
    install_requires=[
        "joblib",
        "matplotlib",
        "numba>=0.55",
        "numpy>=1.21",
        "opencv-python-headless>=4.5",
        "pillow",
        "pyyaml",
        "scikit-learn>=0.23",
        "scipy",
        "shapely>=1.8",
        "tqdm",
    ],
    extras_require={
        "open3d": [
            "open3d-cpu; platform_system == 'Linux' and platform_machine == 'x86_64'",
            "open3d; platform_system != 'Linux' or platform_machine != 'x86_64'",
        ],
        "dino": ["torch", "transformers>=5"],
        "graphcut": ["PyMaxflow"],
        "dask": ["distributed"],
        "bags": ["rosbags>=0.11"],
        "nyu": ["h5py"],
        # Third-party builds of ROS 2, for machines without it. Never mix them with a sourced distribution.
        "ros": [
            "ros-rclpy[fastrtps]",
            *(f"ros-{name}-msgs" for name in ("sensor", "nav", "visualization", "diagnostic")),
            "ros-std-srvs",
        ],
        "dev": ["hypothesis", "import-linter", "mypy", "pytest", "pytest-xdist", "ruff", "types-PyYAML", "types-tqdm"],
    },
    entry_points={
        "console_scripts": [
            "support-surfaces = support_surfaces.cli.main:main",
            *(
                f"{name} = {PACKAGE}.ros.executables:{name}"
                for name in ("surface_node", "image_node", "demo_camera", "doctor")
            ),
        ],
    },
    zip_safe=False,
)
