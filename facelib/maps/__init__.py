"""Self-organising maps: Kohonen's SOM, the fuzzy FSOFM, and Zeyad's hierarchy of SOMs."""
