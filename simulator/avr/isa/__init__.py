"""The AVR instruction set: encodings, and what each instruction does."""
