"""RV32IMC in machine mode, with the interrupt controller of Espressif's chips."""
