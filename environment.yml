name: sutura
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - hatchling=1.32
  - editables
  # Solvers
  - fenics-dolfinx=0.11
  - petsc=3.25.*=real*
  - petsc4py=3.25
  - mpich=5.0
  - mpi4py=4.1
  - libblas=*=*openblas # BLIS, the solver's own choice, makes CHOLMOD several times slower
  - c-compiler
  - python-gmsh=4.15
  - mesalib # lets PyVista render without a display
  # The dependencies in pyproject.toml
  - aiohttp=3
  - cffi
  - contourpy=1
  - emcee=3.1
  - filelock=4
  - ftfy=6
  - jinja2=3.1
  - joblib=1
  - matplotlib-base=3.11
  - meshio=5.3
  - nibabel=5.4
  - numba=0.68
  - numpy=2.5
  - openpyxl=3.1
  - orjson=3
  - pandas=3.0
  - pillow
  - pint=0.26
  - psutil
  - pydantic=2.14
  - pytorch=2.13=cpu_generic*
  - pyvista=0.49
  - rich=15
  - safetensors=0.8
  - salib=1.5
  - scikit-learn=1.9
  - scipy=1.18
  - shapely=2.2
  - statsmodels=0.15
  - threadpoolctl=3.7
  - tomlkit=0.15
  - trimesh=5.1
  - typer=0.27
  # The lessons and the manual
  - ipykernel=7
  - jupytext=1.19
  - mkdocs=1.6
  - mkdocs-material=9
  - mkdocstrings-python=2
  - nbclient=0.11
  # Tests and checks
  - beautifulsoup4=4
  - calculix
  - distributed=2026.8
  - hypothesis=6
  - mypy=1.20
  - pytest=9.1
  - pytest-xdist=3
  - ruff=0.16
  - pip:
      # conda-forge's builds of these two cannot be installed beside FEniCSx 0.11 and NumPy 2.
      - libigl==2.6.*
      - pymoo==0.6.*
      - pynrrd==1.1.*
      # Tests and checks
      - import-linter==2.18.*
      - umbridge==1.2.*
      - playwright==1.64.* # Later ones cannot drive an ordinary Firefox.
