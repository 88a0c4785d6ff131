"""The pathway tests, each in its own folder. They see a trait only through `association.source`."""
