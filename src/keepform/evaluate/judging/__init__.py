"""A vision-language model as judge: what it is asked, and which replies count."""
