# Orbbec. The driver converts to millimetres; with one that does not, set depth_scale.
/**:
  ros__parameters:
    depth_topic: camera/depth/image_raw
    color_topic: camera/color/image_raw
