# TurtleBot 4. Depth is off by default: set the OAK-D's i_pipeline_type to RGBD.
/**:
  ros__parameters:
    depth_topic: oakd/stereo/image_raw
    color_topic: oakd/rgb/preview/image_raw
