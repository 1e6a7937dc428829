"""States the layers of hosting as problems for the packer, and makes the links of its packings."""
