# Stereolabs ZED.
/**:
  ros__parameters:
    depth_topic: zed/zed_node/depth/depth_registered
    color_topic: zed/zed_node/rgb/color/rect/image
    color_registered: true
