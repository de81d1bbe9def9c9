"""The peripherals, one to a file. Chips whose blocks are alike share one."""
