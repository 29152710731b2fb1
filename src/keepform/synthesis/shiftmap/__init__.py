"""Shift-map editing (Pritch, Kav-Venaki and Peleg, 2009): a picture as a few shifted pieces of the photo."""
