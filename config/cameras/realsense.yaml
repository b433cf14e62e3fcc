# RealSense, with the depth camera's own, wider view.
/**:
  ros__parameters:
    depth_topic: camera/camera/depth/image_rect_raw
    color_topic: camera/camera/color/image_raw
