"""Methods that fit on labelled clips and return a model, and the folder that stores one."""
