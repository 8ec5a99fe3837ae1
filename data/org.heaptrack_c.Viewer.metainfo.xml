<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>org.heaptrack_c.Viewer</id>
  <metadata_license>CC0-1.0</metadata_license>
  <name>heaptrack-c</name>
  <summary>See where a program’s memory went</summary>
  <description>
    <p>
      The viewer for recordings of heaptrack-c, a heap allocation tracker. Select an instant or a
      range on the timeline, and the flame graph, the leak list, the sites and the call tree follow,
      down to the line of source.
    </p>
  </description>
  <launchable type="desktop-id">org.heaptrack_c.Viewer.desktop</launchable>
  <provides>
    <binary>heaptrack-c-gui</binary>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
