# Azure Kinect, with depth warped into the colour camera.
/**:
  ros__parameters:
    depth_topic: depth_to_rgb/image_raw
    color_topic: rgb/image_raw
    color_registered: true
