# Builds Sutura as a conda package. docs/install.md has the commands.
context:
  version: "0.1.0"

recipe:
  name: sutura
  version: ${{ version }}

outputs:
  # conda-forge's builds of three dependencies are too old, or cannot be installed beside the rest.
  # This package holds their makers' wheels, so building it needs PyPI.
  - package:
      name: sutura-pypi-dependencies
    build:
      script:
        # rattler-build sets these to keep pip from fetching, and from seeing the host's packages.
        - unset PIP_NO_INDEX PIP_NO_DEPENDENCIES PIP_IGNORE_INSTALLED
        - $PYTHON -m pip install "libigl>=2.6.3" "pymoo>=0.6.1.3" "pynrrd>=1.1.3"
      dynamic_linking:
        binary_relocation: false # Wheels find their own libraries.
    requirements:
      # What is here comes from conda-forge. pip adds only the rest, to this package.
      host:
        - python 3.12.*
        - pip
        - cffi
        - matplotlib-base
        - numpy >=2
        - platformdirs
        - scipy
        - typing_extensions
        - wrapt
      run:
        - python 3.12.*
        - cffi
        - matplotlib-base
        - numpy >=2
        - platformdirs
        - scipy
        - typing_extensions
        - wrapt
      run_constraints: # These would overwrite its files.
        - igl <0
        - pymoo <0
        - pynrrd <0
    about:
      summary: libigl, pymoo and pynrrd, and what they need, from PyPI
      description: Each keeps its own licence, which is in its dist-info folder.

  - package:
      name: sutura
    source:
      path: ..
    build:
      noarch: python
      script: $PYTHON -m pip install --no-deps --no-build-isolation .
      python:
        entry_points:
          - sutura = sutura.cli.app:main
    requirements:
      host:
        - python 3.12.*
        - pip
        - hatchling
      run:
        - python >=3.12
        - ${{ pin_subpackage("sutura-pypi-dependencies", exact=True) }}
        # Solvers
        - fenics-dolfinx 0.11.*
        - petsc 3.25.* real*
        - petsc4py 3.25.*
        - mpich 5.*
        - mpi4py >=4.0
        - libblas * *openblas # BLIS makes CHOLMOD several times slower.
        - c-compiler
        - python-gmsh 4.15.*
        - mesalib
        # The dependencies in pyproject.toml
        - aiohttp >=3.10.11
        - cffi >=1.17
        - contourpy >=1.2.1
        - emcee >=3.1
        - filelock >=3.16
        - ftfy >=6.2
        - jinja2 >=3.1
        - joblib >=1.4
        - llvmlite >=0.44
        - matplotlib-base >=3.9
        - meshio >=5.3.5
        - nibabel >=5.3
        - numba >=0.61
        - numpy >=2.0
        - openpyxl >=3.1
        - orjson >=3.10
        - pandas >=2.2.2
        - pillow >=10.1
        - pint >=0.24.4
        - psutil >=6.0
        - pydantic >=2.9
        - pyvista >=0.47
        - rich >=13.9
        - safetensors >=0.4.5
        - salib >=1.5.1
        - scikit-learn >=1.6
        - scipy >=1.15
        - shapely >=2.0.4
        - statsmodels >=0.14.2
        - threadpoolctl >=3.5
        - tomlkit >=0.13
        - trimesh >=4.6
        - typer >=0.15
        - vtk-base >=9.4.2
    tests:
      - script:
          - pip check
          - sutura solve flap -o one
    about:
      summary: Surgical simulation on FEniCSx that says how sure the answer is
      license: MIT
      license_file: LICENSE
