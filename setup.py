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
    install_requires=[
        "joblib>=1.3",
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
        "dask": ["distributed"],
        "bags": ["h5py", "rosbags>=0.11"],
        "dev": ["hypothesis", "import-linter", "mypy", "pytest", "pytest-xdist", "ruff", "types-PyYAML", "types-tqdm"],
    },
    entry_points={
        "console_scripts": [
            "support-surfaces = support_surfaces.cli.main:main",
        ],
    },
    zip_safe=False,
)
