"""Text files: tables with named columns, bare lists of RR intervals, and Polar `.hrm`."""
