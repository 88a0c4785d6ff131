"""Genotype files. Each format has one reader, behind `reader.GenotypeFile`."""
