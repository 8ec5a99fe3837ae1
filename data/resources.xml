<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/heaptrack-c">
    <file>default.supp</file>
    <file>flame.css</file>
    <file>flame.js</file>
    <file>schema.sql</file>
    <file>wrappers.txt</file>
  </gresource>
</gresources>
