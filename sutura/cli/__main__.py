"""`python -m sutura.cli` is `sutura`."""

from sutura.cli.app import main

if __name__ == "__main__":
    main()
