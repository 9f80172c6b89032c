"""`sportello doctor`, and a module of checks for each thing that Sportello depends on."""
