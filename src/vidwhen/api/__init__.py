"""The public interface, which the commands and the page use too.

Its modules import the rest on use, which keeps `import vidwhen` quick.
"""
