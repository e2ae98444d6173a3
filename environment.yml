# What Sutura needs to run. The tools for its tests and manual are in pyproject.toml.
name: sutura
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip>=25.1
  - setuptools<82 # so that PyTorch can be added
  - hatchling=1.32
  - editables
  # Solvers
  - fenics-dolfinx=0.11
  - petsc=3.25.*=real*
  - petsc4py=3.25
  - mpich=5.0
  - mpi4py=4.1
  - libblas=*=*openblas # BLIS, the solver's own choice, makes CHOLMOD several times slower
  - libopenblas=*=openmp* # the same threads as PyTorch
  - c-compiler
  - sysroot_linux-64=2.17 # the compiler's C library: later ones are three times the size
  - python-gmsh=4.15
  - occt=*=novtk* # for gmsh: the usual build brings VTK, Qt and FFmpeg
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
  - llvmlite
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
  - pip:
      # conda-forge's VTK brings Qt, FFmpeg and OpenVINO, and its PyVista brings that VTK.
      - vtk==9.7.*
      - pyvista==0.49.*
      # conda-forge's builds of these are too old, or cannot be installed beside the rest.
      - libigl==2.6.*
      - pymoo==0.6.*
      - pynrrd==1.1.*
