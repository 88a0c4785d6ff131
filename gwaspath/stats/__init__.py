"""What several methods or sources share: arrays in, arrays out."""
