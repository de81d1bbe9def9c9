"""What is known of boards. `simulator.boards.catalog` lists them and finds them."""
