# kinect_ros2. Its colour is not registered and has no stamp.
/**:
  ros__parameters:
    depth_topic: kinect/depth/image_raw
    color_topic: kinect/image_raw
